import '@angular/compiler';
import { FormArray, FormControl, FormGroup, Validators } from '@angular/forms';
import { expect } from 'chai';
import { catchError, firstValueFrom, map, of, timer } from 'rxjs';
import { ErrorCode } from 'tesseron-rx';
import { fillForm } from 'tesseron-rx/angular';
import { failureOf, marbles } from '../support/apps.js';

const line = () =>
  new FormGroup({ sku: new FormControl('tea'), count: new FormControl(1, Validators.min(1)) });
const orderForm = () =>
  new FormGroup({
    name: new FormControl('', Validators.required),
    note: new FormControl('none'),
    id: new FormControl({ value: 7, disabled: true }),
    lines: new FormArray([line(), line()]),
  });
const fill = (form, value) => firstValueFrom(fillForm(form, value));
const slowly = (ms, errors) => () => timer(ms).pipe(map(() => errors));

describe('fillForm', () => {
  it('does nothing until it is subscribed', () => {
    const form = orderForm();
    fillForm(form, { name: 'Ada' });
    expect(form.value.name).to.equal('');
  });

  it('fills what it is given, and gives only those fields', async () => {
    const form = orderForm();
    const value = { name: 'Ada', note: undefined, lines: [{}, { count: 3 }] };
    expect(await fill(form, value)).to.deep.equal({ name: 'Ada', lines: [{}, { count: 3 }] });
    expect(form.getRawValue()).to.deep.equal({
      name: 'Ada',
      note: 'none',
      id: 7,
      lines: [
        { sku: 'tea', count: 1 },
        { sku: 'tea', count: 3 },
      ],
    });
  });

  it("names the control whose validator's error is not JSON", async () => {
    const cycle: any = { big: 1n };
    cycle.self = cycle;
    const form = new FormGroup({ name: new FormControl('', () => ({ odd: cycle })) });
    expect((await failureOf(fill(form, { name: 'Ada' }))).message).to.include('name: odd');
  });

  it('does not repeat in an error what the user typed', async () => {
    const form = new FormGroup({
      name: new FormControl(''),
      card: new FormControl('4111 1111', Validators.pattern(/^\d{16}$/)),
    });
    const { message, data } = await failureOf(fill(form, { name: 'Ada' }));
    expect([message, data]).to.deep.equal([
      'The form is invalid: card: pattern',
      [{ path: ['card'], message: 'pattern' }],
    ]);
  });

  it('marks what it filled as dirty and touched, and nothing else', async () => {
    const form = orderForm();
    await fill(form, { name: 'Ada' });
    const marks = [form, form.get('name'), form.get('note')].map((c) => [c.dirty, c.touched]);
    expect(marks).to.deep.equal([
      [true, true],
      [true, true],
      [false, false],
    ]);
  });

  it('gives one control a whole list, object or null', async () => {
    for (const value of [['a'], { a: 1 }, null])
      expect(await fill(new FormControl(''), value)).to.equal(value);
  });

  it("goes in the form's order, so that a field which resets a later one loses nothing", async () => {
    const form = new FormGroup({ country: new FormControl(''), city: new FormControl('') });
    form.controls.country.valueChanges.subscribe(() =>
      form.setControl('city', new FormControl('')),
    );
    const value = { city: 'Lyon', country: 'France' };
    expect(await fill(form, value)).to.deep.equal(value);
  });

  for (const [change, apply] of [
    ['disables', (form) => form.controls.note.disable()],
    ['removes', (form) => form.removeControl('note')],
  ])
    it(`refuses a field that an earlier one ${change}`, async () => {
      const form = orderForm();
      form.controls.name.valueChanges.subscribe(() => apply(form));
      const { code, message } = await failureOf(fill(form, { name: 'Ada', note: 'new' }));
      expect(code).to.equal(ErrorCode.InputValidation);
      expect(message).to.include('The form changed while it was filled: note: is');
    });

  it('fails with the path of each invalid control, and leaves the values for the user to see', async () => {
    const form = orderForm();
    form.addValidators(() => ({ total: 'Too small' }));
    const { code, message, data } = await failureOf(
      fill(form, { lines: [{ count: 0 }, { count: -1 }] }),
    );
    expect([code, form.value.lines[0].count]).to.deep.equal([ErrorCode.InputValidation, 0]);
    expect(message).to.equal(
      'The form is invalid: the form: total; name: required; ' +
        'lines.0.count: min ({"min":1,"actual":0}); lines.1.count: min ({"min":1,"actual":-1})',
    );
    expect(data[2].path).to.deep.equal(['lines', 0, 'count']);
  });

  it('says in words that a field is no email address', async () => {
    const form = new FormGroup({ email: new FormControl('', Validators.email) });
    const { message } = await failureOf(fill(form, { email: 'ada' }));
    expect(message).to.equal('The form is invalid: email: must be an email address');
  });

  for (const [value, issue] of [
    [{ nmae: 'x' }, 'nmae: is not in the form, which has name, note, id, lines'],
    [{ constructor: 'x' }, 'constructor: is not in the form'],
    [{ lines: [{}, { size: 1 }] }, 'lines.1.size: is not in the form, which has sku, count'],
    [{ id: 8 }, 'id: is disabled'],
    [{ lines: [{}] }, 'lines: must be a list of length 2'],
    [{ lines: 'ab' }, 'lines: must be a list of length 2'],
    [{ lines: [null, []] }, 'lines.0: must be an object; lines.1: must be an object'],
  ])
    it(`changes nothing, given ${JSON.stringify(value)}`, async () => {
      const form = orderForm();
      const { code, message } = await failureOf(fill(form, { name: 'Ada', ...value }));
      expect(message).to.include(`Nothing was filled in: ${issue}`);
      expect([code, form.value.name, form.dirty]).to.deep.equal([
        ErrorCode.InputValidation,
        '',
        false,
      ]);
    });

  describe('waits for an async validator', () => {
    /** Expects the form's value, or the failure's message, at that frame. */
    const expectOutcome = (formOf, frame, outcome) =>
      marbles(({ expectObservable }) => {
        const outcome$ = fillForm(formOf(), { name: 'Ada' }).pipe(
          catchError(({ message }) => of(message)),
        );
        expectObservable(outcome$).toBe(`${frame}ms (o|)`, { o: outcome });
      });

    it('that accepts', () => {
      const formOf = () => new FormGroup({ name: new FormControl('', null, slowly(20, null)) });
      expectOutcome(formOf, 20, { name: 'Ada' });
    });

    it('that refuses, even if the form is invalid already', () => {
      const formOf = () =>
        new FormGroup({ name: new FormControl('', null, slowly(20, { taken: true })) }, () => ({
          odd: true,
        }));
      expectOutcome(formOf, 20, 'The form is invalid: the form: odd; name: taken');
    });

    it('that was started in silence, as binding a form does', () => {
      const formOf = () => {
        const other = new FormControl('', null, slowly(20, null));
        const form = new FormGroup({ name: new FormControl(''), other });
        other.updateValueAndValidity({ emitEvent: false });
        return form;
      };
      expectOutcome(formOf, 50, { name: 'Ada' });
    });
  });
});
