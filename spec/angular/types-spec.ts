import { expect } from 'chai';
import { typeErrorsIn } from '../support/type-errors.js';

describe('the types, with Angular and NgRx', () => {
  it("infer a response's body, a form's value and a store's reply", () => {
    expect(typeErrorsIn(['spec/angular/inference.ts'])).to.equal('');
  }).timeout(120_000);
});
