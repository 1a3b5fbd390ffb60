import type { ApplicationConfig } from '@angular/core';
import { provideRouter, type Routes } from '@angular/router';
import { provideEffects } from '@ngrx/effects';
import { provideState, provideStore } from '@ngrx/store';
import { provideTesseron, type TesseronFeature } from 'tesseron-rx/angular';
import { todoEffects, todosFeature } from './store';
import { TodoList } from './todo-list';

const routes: Routes = [
  { path: '', component: TodoList },
  { path: 'insights', loadComponent: () => import('./insights').then(({ Insights }) => Insights) },
  { path: '**', redirectTo: '' },
];

/** A test gives no features, so it needs neither a bridge nor a panel. */
export const appConfig = (...features: TesseronFeature[]): ApplicationConfig => ({
  providers: [
    provideRouter(routes),
    provideStore(),
    provideState(todosFeature),
    provideEffects(todoEffects),
    provideTesseron({ id: 'todo', name: 'Todo' }, ...features),
  ],
});
