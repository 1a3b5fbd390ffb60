// What `tesseron-rx marbles FILE --setup src/set-up.ts` replays a recording against.
import { TestBed } from '@angular/core/testing';
import type { App } from 'tesseron-rx';
import { injectTesseron } from 'tesseron-rx/angular';
import { appConfig } from './app.config';
import { Insights } from './insights';
import { Shell } from './shell';
import { TodoList } from './todo-list';

export function setUp(): { app: App } {
  TestBed.configureTestingModule({ providers: appConfig().providers });
  TestBed.createComponent(Shell);
  TestBed.createComponent(TodoList);
  TestBed.createComponent(Insights);
  return { app: TestBed.runInInjectionContext(injectTesseron).app };
}
