export { fromZod3 } from './schema/zod/zod3.js';
