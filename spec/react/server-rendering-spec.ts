import { expect } from 'chai';
import { createElement } from 'react';
import { renderToString } from 'react-dom/server';
import { noop } from 'rxjs';
import { useAction, useConnection, useResource } from 'tesseron-rx/react';
import { testAgent } from 'tesseron-rx/testing';
import { appOf } from '../support/apps.js';

describe('the React hooks, on a server', () => {
  it('render, and offer and connect nothing', () => {
    const app = appOf();
    function Counter() {
      useAction(app, { name: 'add', handler: noop });
      useResource(app, { name: 'count', value: 0 });
      return useConnection(app).status;
    }
    expect(renderToString(createElement(Counter))).to.equal('waiting');
    expect([testAgent(app).actions, testAgent(app).resources]).to.deep.equal([[], []]);
  });
});
