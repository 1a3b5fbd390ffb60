import { expect } from 'chai';
import { typeErrorsIn } from '../support/type-errors.js';

describe('the types', () => {
  it("infer a handler's input and output from every validator", () => {
    expect(typeErrorsIn(['spec/api/inference.ts'])).to.equal('');
  }).timeout(120_000);
});
