import { expect } from 'chai';
import { defer, NEVER } from 'rxjs';
import sinon from 'sinon';
import { mountPanel } from 'tesseron-rx/panel';
import { appOf } from '../support/apps.js';

describe('mountPanel', () => {
  it('does nothing where there is no document', () => {
    const app = appOf();
    const connect = sinon.stub().returns(NEVER);
    mountPanel(app, { state$: defer(connect) }).unsubscribe();
    expect([connect.called, app.errors]).to.deep.equal([false, []]);
  });

  it('names an unknown option to onError', () => {
    const app = appOf();
    mountPanel(app, { state: NEVER } as any);
    expect(app.errors.join()).to.include('unknown option "state". The options are state$, parent');
  });

  it('refuses what is no app', () => {
    expect(() => mountPanel({} as any)).to.throw('use createApp()');
  });
});
