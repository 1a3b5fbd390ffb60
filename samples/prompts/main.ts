import { hostUntilStopped } from '../host-until-stopped.js';
import { createPromptsApp } from './app.js';

hostUntilStopped(createPromptsApp());
