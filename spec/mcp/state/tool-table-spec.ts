import { expect } from 'chai';
import { NEVER } from 'rxjs';
import sinon from 'sinon';
import { action } from 'tesseron-rx';
import { localHandle } from '../../../lib/core/app/app.js';
import { ToolTable } from '../../../lib/mcp/state/tool-table.js';
import { appOf } from '../../support/apps.js';

/** One app with actions of any name, as a remote one may have. */
function appsWith(names, id = 'app'): any {
  const current = new Map(names.map((name) => [name, { name, description: '', inputSchema: {} }]));
  const actions = { current, all: current, get: (name) => current.get(name) };
  return { current: new Map([[id, { info: { id, name: id }, actions }]]), changed$: NEVER };
}

const tableOf = (settings = {}) =>
  new ToolTable({ warn: (error) => expect.fail(String(error)), ...settings });
const namesIn = (table, apps) => table.list(apps).map(({ tool }) => tool.name);

describe('the tool table', () => {
  it('leaves a name with its first owner, so a stale list reaches no other action', () => {
    const table = tableOf({ prefixesTools: true });
    expect(namesIn(table, appsWith(['a.b']))).to.deep.equal(['app__a_b']);
    expect(namesIn(table, appsWith(['a b']))[0]).to.match(/^app__a_b_[\da-f]{10}$/);
    expect(table.find(appsWith(['a b']), 'app__a_b')).to.equal(undefined);
  });

  it('forgets old owners once there are very many, and keeps those in use', () => {
    const table = tableOf();
    table.list(appsWith(['a.b', 'c.d']));
    for (let batch = 0; batch < 12; batch++)
      table.list(appsWith(['c.d', ...Array.from({ length: 1000 }, (_, n) => `t${batch}_${n}`)]));
    const [freed, kept] = namesIn(table, appsWith(['a b', 'c d']));
    expect([freed, kept === 'c_d']).to.deep.equal(['a_b', false]);
  });

  it("gives no action the name of one of the server's own tools", () => {
    expect(namesIn(tableOf(), appsWith(['tesseron__read_result']))).to.deep.equal([
      '_tesseron__read_result',
    ]);
    const prefixed = namesIn(tableOf({ prefixesTools: true }), appsWith(['x'], 'tesseron_'));
    expect(prefixed).to.deep.equal(['_tesseron___x']);
  });

  it('makes a tool once for all principals, and finds it without looking at the rest', () => {
    const allow = sinon.fake.returns(true);
    const app = appOf(...['a', 'b', 'c'].map((name) => action({ name, allow, handler: () => 1 })));
    const [ann, bob] = ['ann', 'bob'].map((id) => ({
      current: new Map([[app.id, localHandle(app, { principal: { id } })]]),
      changed$: NEVER,
    }));
    const table = tableOf();
    const [{ tool }] = table.list(ann);
    allow.resetHistory();
    expect(table.find(bob, 'a').tool).to.equal(tool);
    expect(allow.callCount).to.equal(1);
  });
});
