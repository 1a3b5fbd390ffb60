export { redisBackplane, type RedisBackplaneOptions, type RedisClient } from './redis-backplane.js';
