import { expect } from 'chai';
import { NEVER, of, throwError } from 'rxjs';
import sinon from 'sinon';
import { TesseronError } from 'tesseron-rx';
import { FoundHost } from '../../lib/gateway/found-host.js';
import { DialRefused } from '../../lib/node/sockets/dial.js';
import { fakeClock, owned } from '../support/cleanup.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const plain: any = { version: 2, instanceId: 'inst-1', appId: 'shop', transport: {} };
const withCode = (code) => ({
  ...plain,
  helloHandledByHost: true,
  hostMintedClaim: { code, expiresAt: Date.now() + 10 * MINUTE },
});

const nobodyListens$ = throwError(() => Object.assign(new Error(), { code: 'ECONNREFUSED' }));
const refused$ = throwError(() => new DialRefused());

describe('a found host', () => {
  let clock;
  beforeEach(() => (clock = fakeClock()));

  /** Each dial gets the next outcome, and the last one repeats. */
  function dialled(manifest, ...outcomes) {
    const host = new FoundHost(manifest, 1);
    const dial = sinon.fake(() => outcomes[dial.callCount - 1] ?? outcomes.at(-1));
    return { host, dial, following: owned(host.keepConnected$(['shop'], dial).subscribe()) };
  }

  it('is left alone once it is known to be stale, until its manifest changes', () => {
    const { host, dial } = dialled(plain, nobodyListens$);
    clock.tick(4 * MINUTE);
    host.update({ ...plain });
    expect(dial.callCount).to.equal(2);
    host.update({ ...plain, transport: { kind: 'uds' } });
    clock.tick(250);
    expect(dial.callCount).to.equal(3);
  });

  it('is dialled every second if it has answered before, or another gateway holds it', () => {
    const hosts = [dialled(plain, of('app'), nobodyListens$), dialled(plain, refused$)];
    clock.tick(10_500);
    expect(hosts.map(({ dial }) => dial.callCount)).to.deep.equal([12, 11]);
  });

  it('gets a refused code four times a minute, and a fresh one soon', () => {
    const { host, dial } = dialled(withCode('AAAA-AA'), refused$);
    clock.tick(MINUTE - 1000);
    expect(dial.callCount).to.equal(4);
    host.update(withCode('BBBB-BB'));
    clock.tick(250);
    expect(dial.lastCall.firstArg.hostMintedClaim.code).to.equal('BBBB-BB');
  });

  it('waits after a failed session, although each bind makes it mint a fresh code', () => {
    const { host, dial } = dialled(
      withCode('AAAA-AA'),
      throwError(() => new TesseronError(-32000, 'Another version')),
    );
    host.update(withCode('BBBB-BB'));
    clock.tick(250);
    expect(dial.callCount).to.equal(1);
  });

  it('keeps its connection when its manifest goes, and is not dialled again', () => {
    const [connected, closed] = [dialled(plain, NEVER), dialled(plain, of('app'))];
    [connected, closed].forEach(({ host }) => host.forget());
    clock.tick(MINUTE);
    expect([connected.following.closed, closed.following.closed]).to.deep.equal([false, true]);
    expect(closed.dial.callCount).to.equal(1);
  });

  for (const jump of [HOUR, -HOUR]) {
    it(`has its code for ten minutes, although the clock jumps by ${jump / HOUR} hour`, () => {
      const manifest = withCode('AAAA-AA');
      const host = new FoundHost(manifest, 1);
      clock.setSystemTime(Date.now() + jump);
      host.update({ ...manifest });
      clock.tick(10 * MINUTE - 1000);
      expect(host.code).to.equal('AAAA-AA');
      clock.tick(2000);
      expect(host.code).to.be.undefined;
    });
  }
});
