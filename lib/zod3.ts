export { fromZod3 } from './schema/zod3.js';
