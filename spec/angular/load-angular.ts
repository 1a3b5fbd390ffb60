// Angular compiles templates at run time here, and zone.js must be loaded before anything else.
if (process.env.ANGULAR_MODE === 'zone.js') await import('zone.js/node');
await import('@angular/compiler');
export {};
