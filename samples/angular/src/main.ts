import { bootstrapApplication } from '@angular/platform-browser';
import { provideRouter, type Routes } from '@angular/router';
import { provideEffects } from '@ngrx/effects';
import { provideState, provideStore } from '@ngrx/store';
import { provideTesseron, withBridge, withPanel, withWebMcp } from 'tesseron-rx/angular';
import { Shell } from './shell';
import { todoEffects, todosFeature } from './store';
import { TodoList } from './todo-list';

const routes: Routes = [
  { path: '', component: TodoList },
  { path: 'insights', loadComponent: () => import('./insights').then(({ Insights }) => Insights) },
];

bootstrapApplication(Shell, {
  providers: [
    provideRouter(routes),
    provideStore(),
    provideState(todosFeature),
    provideEffects(todoEffects),
    provideTesseron({ id: 'todo', name: 'Todo' }, withBridge(), withWebMcp(), withPanel()),
  ],
}).catch(console.error);
