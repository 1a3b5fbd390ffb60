import { bootstrapApplication } from '@angular/platform-browser';
import { provideRouter, type Routes } from '@angular/router';
import { TodoStore } from '../../todo/store';
import { Shell } from './shell';
import { TodoList } from './todo-list';

const routes: Routes = [
  { path: '', component: TodoList },
  { path: 'insights', loadComponent: () => import('./insights').then(({ Insights }) => Insights) },
];

bootstrapApplication(Shell, {
  providers: [provideRouter(routes), { provide: TodoStore, useFactory: () => new TodoStore() }],
}).catch(console.error);
