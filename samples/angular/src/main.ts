import { bootstrapApplication } from '@angular/platform-browser';
import { withBridge, withPanel, withWebMcp } from 'tesseron-rx/angular';
import { appConfig } from './app.config';
import { Shell } from './shell';

bootstrapApplication(Shell, appConfig(withBridge(), withWebMcp(), withPanel())).catch(
  console.error,
);
