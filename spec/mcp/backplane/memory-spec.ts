import { memoryBackplane } from '../../../lib/mcp/backplane/memory.js';
import { describeReplicas } from '../replicas-suite.js';

describeReplicas('the backplane in memory', memoryBackplane);
