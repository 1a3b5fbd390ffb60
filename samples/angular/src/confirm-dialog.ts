import { Component, DestroyRef, inject, signal, viewChild, type ElementRef } from '@angular/core';
import {
  filter,
  fromEvent,
  ignoreElements,
  map,
  merge,
  take,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import { injectTesseron } from 'tesseron-rx/angular';

/** The longest that the two clicks of a double click usually lie apart. */
const UNARMED_MS = 500;

// A click or a key that was meant for something else must not answer. So the focus goes to the
// text, where typing does nothing, and the buttons wait a moment.
@Component({
  selector: 'todo-confirm-dialog',
  template: `
    <dialog #dialog aria-labelledby="question" (keydown.escape)="ignoreIfEarlier($event)">
      <h2>Your agent asks</h2>
      <p id="question" tabindex="-1" autofocus>{{ question() }}</p>
      <form method="dialog">
        <button class="plain" [disabled]="!isArmed()">No</button>
        <button value="yes" [disabled]="!isArmed()">Yes</button>
      </form>
    </dialog>
  `,
})
export class ConfirmDialog {
  private readonly dialog = viewChild.required<ElementRef<HTMLDialogElement>>('dialog');
  protected readonly question = signal('');
  protected readonly isArmed = signal(false);

  constructor() {
    // With `always`, no agent can answer in the user's place.
    const asking = injectTesseron().app.useDialog(
      ({ question }) =>
        this.ask$(question).pipe(map((agreed) => ({ action: agreed ? 'accept' : 'decline' }))),
      { always: true },
    );
    inject(DestroyRef).onDestroy(() => asking.unsubscribe());
  }

  protected ignoreIfEarlier(event: Event): void {
    if (!this.isArmed() || (event as KeyboardEvent).repeat) event.preventDefault();
  }

  /** Open for as long as it is subscribed, so a cancelled call takes its question away. */
  private ask$(question: string): Observable<boolean> {
    const dialog = this.dialog().nativeElement;
    const arming$ = timer(UNARMED_MS).pipe(
      tap(() => this.isArmed.set(true)),
      ignoreElements(),
    );
    return merge(fromEvent(dialog, 'close'), arming$).pipe(
      // The event comes late, and may be that of the question before.
      filter(() => !dialog.open),
      take(1),
      map(() => dialog.returnValue === 'yes'),
      tap({
        subscribe: () => {
          this.question.set(question);
          this.isArmed.set(false);
          dialog.returnValue = '';
          dialog.showModal();
        },
        unsubscribe: () => dialog.close(),
      }),
    );
  }
}
