import { isSpecType } from '@modelcontextprotocol/server';
import { expect } from 'chai';
import fc from 'fast-check';
import { toolName } from '../../lib/tools/listing/tool-name.js';
import { toTool } from '../../lib/tools/listing/tool.js';

const toolWith = (inputSchema, fields = {}) =>
  toTool('run', { name: 'run', description: '', inputSchema, ...fields });

describe('toTool', () => {
  it('turns annotations into hints, and leaves the output schema off', () => {
    const annotations = { readOnly: false, destructive: true, requiresConfirmation: true };
    expect(toolWith({}, { annotations, description: 'a\ud83d', outputSchema: {} })).to.deep.equal({
      name: 'run',
      description: 'a\uFFFD',
      inputSchema: { type: 'object', properties: {} },
      annotations: { readOnlyHint: false, destructiveHint: true },
      _meta: { 'tesseron/requiresConfirmation': true },
    });
  });

  it('says why MCP cannot take a schema', () => {
    for (const [schema, cause] of [
      [{ type: 'string' }, 'root of its input schema must be an object'],
      [{ properties: [] }, 'at #, properties must be an object'],
      [{ properties: { a: 1 } }, 'at #/properties/a, there must be a schema'],
      [{ required: 'a' }, 'must be a list of names'],
      [{ required: [1] }, 'must be a list of names'],
      [{ $schema: 7 }, '$schema'],
    ])
      expect(() => toolWith(schema)).to.throw(cause);
  });

  it('gives no tool that would fail a whole list', () => {
    const keyword = fc.constantFrom('type', 'properties', 'required', '$schema', '$defs', 'allOf');
    const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant('object'));
    fc.assert(
      fc.property(fc.dictionary(keyword, value, { maxKeys: 3 }), (schema) => {
        let tool;
        try {
          tool = toolWith(schema);
        } catch {
          fc.pre(false);
        }
        expect(isSpecType.Tool(tool), JSON.stringify(tool)).to.be.true;
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('toolName', () => {
  const hash = () => '0123456789abcdef';

  it('replaces illegal characters', () => {
    expect(toolName('shop__a.b é', () => true, hash)).to.equal('shop__a_b__');
  });

  it('ends a long or taken name in a hash', () => {
    expect(toolName('l'.repeat(64), () => true, hash)).to.equal('l'.repeat(64));
    expect(toolName('l'.repeat(65), () => true, hash)).to.equal(`${'l'.repeat(53)}_0123456789`);
    expect(toolName('a', (name) => name !== 'a', hash)).to.equal('a_0123456789');
  });

  it('fails if that is taken too', () => {
    expect(() => toolName('a', () => false, hash)).to.throw('a_0123456789 is taken');
  });
});
