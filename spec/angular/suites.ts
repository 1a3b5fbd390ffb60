// Angular compiles templates at run time here, and zone.js must be loaded before anything else.
import '../support/scratch-home.js';
import { mochaHooks } from '../support/cleanup.js';

afterEach(mochaHooks.afterEach);
if (process.env.ANGULAR_MODE === 'zone.js') await import('zone.js/node');
await import('@angular/compiler');

await import('./expose-suite.js');
await import('./ngrx-suite.js');
await import('./provide-tesseron-suite.js');
await import('./signal-resource-suite.js');
await import('./track-http-suite.js');
