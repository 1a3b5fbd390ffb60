import { expect } from 'chai';
import { TesseronError } from 'tesseron-rx';
import * as z from 'zod';
import { validValue } from '../../lib/schema/validate.js';
import { describeError } from '../../lib/tools/results/describe-error.js';

function refusal(issues, code = -32004, what = 'Invalid input', extra?) {
  try {
    validValue({ issues }, code, what, extra);
  } catch (error) {
    return error;
  }
}

describe('describeError', () => {
  it('gives the code, the message and the data', () => {
    expect(describeError(new TesseronError(-32002, 'Too slow', { tries: 3 }))).to.equal(
      'Timeout (-32002): Too slow\n{"tries":3}',
    );
    expect(describeError(new TesseronError(7, 'Own'))).to.equal('Error (7): Own');
  });

  it('is never blank or ill formed', () => {
    expect(describeError('')).to.equal('Error');
    expect(describeError(new TesseronError(7, '\ud83d', ['\ud83d']))).to.equal(
      'Error (7): \uFFFD\n["\uFFFD"]',
    );
  });

  it('says the cause of invalid input once', () => {
    const { issues } = z.object({ n: z.number() }).safeParse({ n: 'x' }).error;
    expect(describeError(refusal(issues))).to.equal(
      'InputValidation (-32004): n: expected number, received string',
    );
    expect(describeError(refusal([{ path: ['n'], message: 'Invalid input' }]))).to.equal(
      'InputValidation (-32004): n: Invalid input',
    );
  });

  it('lists the issues that the message left out, up to twenty', () => {
    const issues = Array.from({ length: 25 }, (_, index) => ({ path: [index], message: 'No' }));
    expect(describeError(refusal(issues))).to.match(/: 0: No; 1: No; .* 19: No; and 5 more$/);
    expect(describeError(new TesseronError(-32004, 'Invalid input', issues.slice(0, 1)))).to.equal(
      'InputValidation (-32004): 0: No',
    );
  });

  it('keeps another heading, and what else the data holds', () => {
    const error = refusal([{ path: [], message: 'No' }], -32005, 'Bad reply', { raw: 'x' });
    expect(describeError(error)).to.equal('HandlerError (-32005): Bad reply: No\n{"raw":"x"}');
  });

  it("leaves an app's own wording alone", () => {
    const error = new TesseronError(-32004, 'Sold out', [{ message: 'None left', path: ['n'] }]);
    expect(describeError(error)).to.include('Sold out\n[{"message":"None left"');
  });

  it('names a field as it was published', () => {
    const error = refusal([{ path: ['$top'], message: 'Too big' }]);
    expect(describeError(error, { properties: { $top: {} } })).to.match(/\): top: Too big$/);
  });
});
