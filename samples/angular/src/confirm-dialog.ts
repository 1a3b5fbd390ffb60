import { Component, DestroyRef, inject, signal, viewChild, type ElementRef } from '@angular/core';
import { filter, fromEvent, map, take, tap, type Observable } from 'rxjs';
import { injectTesseron } from 'tesseron-rx/angular';

@Component({
  selector: 'todo-confirm-dialog',
  template: `
    <dialog #dialog aria-labelledby="question">
      <h2>Your agent asks</h2>
      <p id="question">{{ question() }}</p>
      <form method="dialog">
        <button class="plain">No</button>
        <button value="yes">Yes</button>
      </form>
    </dialog>
  `,
})
export class ConfirmDialog {
  private readonly dialog = viewChild.required<ElementRef<HTMLDialogElement>>('dialog');
  protected readonly question = signal('');

  constructor() {
    // With `always`, no agent can answer in the user's place.
    const asking = injectTesseron().app.useDialog(
      ({ question }) =>
        this.ask$(question).pipe(map((agreed) => ({ action: agreed ? 'accept' : 'decline' }))),
      { always: true },
    );
    inject(DestroyRef).onDestroy(() => asking.unsubscribe());
  }

  /** Open for as long as it is subscribed, so a cancelled call takes its question away. */
  private ask$(question: string): Observable<boolean> {
    const dialog = this.dialog().nativeElement;
    return fromEvent(dialog, 'close').pipe(
      // The event comes late, and may be that of the question before.
      filter(() => !dialog.open),
      take(1),
      map(() => dialog.returnValue === 'yes'),
      tap({
        subscribe: () => {
          this.question.set(question);
          dialog.returnValue = '';
          dialog.showModal();
        },
        unsubscribe: () => dialog.close(),
      }),
    );
  }
}
