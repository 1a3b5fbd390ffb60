import { env } from 'node:process';

export default {
  '/@tesseron/ws': { target: `ws://127.0.0.1:${env.BRIDGE_PORT}`, ws: true },
  '/api': { target: `http://127.0.0.1:${env.API_PORT}` },
};
