import { hostUntilStopped } from '../host-until-stopped.js';
import { createTodoApp } from './app.js';

hostUntilStopped(createTodoApp());
