// A small shop in the middle of its work, with a step in nearly every status.

import { Project, timeline, writes } from './project.js';

const FILES = {
  'README.md': '# Storefront\n\nCarts, orders and checkout.\n',
  'package.json': '{ "name": "storefront", "type": "module", "scripts": { "test": "sh test/run.sh" } }\n',
  'test/run.sh': 'for file in src/*.js; do\n  grep -q "^export" "$file" || { echo "not ok - $file exports nothing"; exit 1; }\n  echo "ok - $file"\ndone\n',
  'src/money.js': 'export function format(cents) {\n  return `$${(cents / 100).toFixed(2)}`;\n}\n',
  'src/cart.js': `import { format } from './money.js';

export class Cart {
  lines = [];

  add(product, quantity = 1) {
    this.lines.push({ product, quantity });
  }

  total() {
    return this.lines.reduce((sum, line) => sum + line.product.cents * line.quantity, 0);
  }

  toString() {
    return format(this.total());
  }
}
`,
  'src/checkout.js': "import { Cart } from './cart.js';\n\nexport function checkout(cart = new Cart()) {\n  return { due: cart.total() };\n}\n",
};

const TESTS = ['test', 'Unit tests pass'];
export const PLAN = timeline([
  ['M1', 'Discount codes', { description: 'Customers can enter a code at checkout, and see what it saves them.' }],
  ['M1.1', 'Model discount codes', { gates: [TESTS], description: 'A code has a percentage and an expiry date.' }],
  ['M1.2', 'Apply a discount to the cart total', {
    after: ['M1.1'], gates: [TESTS, ['code', 'Rounding is reviewed']], providerKind: 'claude',
    description: 'Take the discount off the total, in whole cents. An expired code changes nothing.',
  }],
  ['M1.3', 'Limit how often a code is used', { after: ['M1.1'], gates: [TESTS] }],
  ['M1.4', 'Show the saving at checkout', { after: ['M1.2', 'M1.3'], gates: [TESTS, ['visual', 'The summary looks right']] }],
  ['M2', 'Order export'],
  ['M2.1', 'Write the CSV encoder', { gates: [TESTS] }],
  ['M2.2', 'Stream large exports', { after: ['M2.1'], gates: [TESTS] }],
  ['M2.3', 'Add a discount column', { after: ['M2.1', 'M1.2'], gates: [TESTS] }],
  ['M2.4', 'Document the file format'],
  ['M3', 'Release 2.0', { after: ['M1', 'M2'] }],
  ['M3.1', 'Write the release notes'],
  ['M3.2', 'Migrate stored carts', { gates: [TESTS], locked: true }],
]);

/** Shell lines that print what Claude Code would for these turns: a text, or `[tool, input, result]`. */
function asClaude(turns) {
  const usage = { input_tokens: 9120, cache_read_input_tokens: 31_400, output_tokens: 1874 };
  const assistant = (id, part) => ({ type: 'assistant', message: { id: `m${id}`, content: [part] } });
  const lines = turns.flatMap((turn, id) => (typeof turn === 'string' ? [assistant(id, { type: 'text', text: turn })] : [
    assistant(id, { type: 'tool_use', id: `t${id}`, name: turn[0], input: turn[1] }),
    { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: `t${id}`, content: turn[2], is_error: Boolean(turn[3]) }] } },
  ]));
  lines.unshift({ type: 'system', subtype: 'init', session_id: 'c4590164-7a3c-42d8-88bf-c14be85b926c', model: 'sonnet' });
  lines.push({ type: 'result', subtype: 'success', is_error: false, result: turns.at(-1), total_cost_usd: 0.18, usage });
  return `cat <<'END'\n${lines.map((line) => JSON.stringify(line)).join('\n')}\nEND`;
}

/** The repository and its agents, not yet connected. M2.1 goes on until `release('encoder')`. */
export function shopRepository(gate) {
  const shop = new Project(gate, 'storefront', FILES);
  const standIn = `#!/bin/sh\ncase $1 in\n  --version) echo 2.1.0 ;;\n  auth) echo '{"loggedIn": true}' ;;\n  *) ${shop.agentCommand} ;;\nesac\n`;
  gate.write('bin/claude', standIn, 0o755);
  shop.agent('draft', `cat <<'END'\n${JSON.stringify(PLAN)}\nEND`);
  shop.agent('M1.1', `${writes({
    'src/discount.js': 'export class Discount {\n  constructor(code, percent, expires) {\n    Object.assign(this, { code, percent, expires });\n  }\n\n  isValid(now = new Date()) {\n    return now < this.expires;\n  }\n}\n',
  })}\necho 'Added the Discount class.'`);
  shop.agent('M1.2', `${writes({
    'src/cart.js': FILES['src/cart.js']
      .replace('lines = [];', 'lines = [];\n  discount = null;')
      .replace('  total() {', '  subtotal() {')
      .replace('  toString', '  total() {\n    const percent = this.discount?.isValid() ? this.discount.percent : 0;\n    return Math.round(this.subtotal() * (1 - percent / 100));\n  }\n\n  toString'),
    'test/cart.test.js': "import assert from 'node:assert';\nimport { Cart } from '../src/cart.js';\n\nassert.equal(new Cart().total(), 0);\n",
  })}\n${asClaude([
    'I will start with how the cart adds up its lines.',
    ['Read', { file_path: 'src/cart.js' }, FILES['src/cart.js']],
    ['Grep', { pattern: 'total\\(' }, 'src/cart.js:10\nsrc/checkout.js:4'],
    '`checkout` is the only other caller of `total()`, so the discount can go there. The old sum becomes `subtotal()`.',
    ['Edit', { file_path: 'src/cart.js', old_string: 'total() {', new_string: 'subtotal() {' }, 'The file has been updated.'],
    ['Bash', { command: 'npm run lint' }, 'npm error Missing script: "lint"', true],
    ['Bash', { command: 'npm test' }, 'ok - src/cart.js\nok - src/checkout.js\nok - src/discount.js'],
    'The total now takes off a valid discount.\n\n- It rounds once, on the whole cart, so lines never drift by a cent.\n- An expired code changes **nothing**.',
  ])}`);
  shop.agent('M1.3', "echo 'Looking for where orders are stored'\necho 'error: cannot reach the orders database' >&2\nexit 1");
  shop.agent('M2.1', `echo 'Reading src/checkout.js'\necho 'Writing src/csv.js'\nawait encoder\n${writes({
    'src/csv.js': 'export const row = (cells) => cells.map((cell) => JSON.stringify(`${cell}`)).join();\n',
  })}\necho 'The encoder is done.'`);
  return shop;
}

/** M1.1 is approved, M1.2 is in review, M1.3 has failed and M2.1 is running. */
export async function seedShop(gate) {
  const shop = await shopRepository(gate).connect({ checks: { test: { command: 'sh test/run.sh' } } });
  await shop.request('PUT', '/timeline', PLAN);
  await shop.run('M1.1');
  await shop.decide('M1.1', 'approved', { note: 'Small and clear.' });
  await Promise.all([shop.run('M1.2'), shop.run('M1.3', 'failed'), shop.run('M2.1', 'running')]);
  return shop;
}
