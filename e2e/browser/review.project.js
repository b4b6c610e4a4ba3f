// A till whose agent gets rounding wrong until it is told, for the review's tests.

import zlib from 'node:zlib';

import { Project, timeline, writes } from './project.js';

export const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
const RATES = Array.from({ length: 30 }, (_, index) => `  region${index}: 0.${10 + index},`).join('\n');

const CART = `import { format } from './money.js';

const TAX_RATES = {
${RATES}
};

/** What a customer is about to buy. */
export class Cart {
  lines = [];

  add(product, quantity = 1) {
    this.lines.push({ product, quantity });
  }

  total() {
    return this.lines.reduce((sum, line) => sum + line.product.cents * line.quantity, 0);
  }

  toString() {
    return \`Total: \${format(this.total())}\`;
  }
}
`;

const discounted = (rounding) => CART
  .replace('lines = [];', 'lines = [];\n  discount = null;')
  .replace('  total() {', '  subtotal() {')
  .replace('`Total: ', '`Amount due: ')
  .replace('  toString', `  total() {\n    const percent = this.discount?.percent ?? 0;\n    return ${rounding}(this.subtotal() * (1 - percent / 100));\n  }\n\n  toString`);

/** Shell text that prints a PNG of coloured bands. */
function picture(red) {
  const chunk = (type, data) => {
    const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    framed.writeUInt32BE(data.length);
    framed.writeUInt32BE(zlib.crc32(framed.subarray(4, -4)), framed.length - 4);
    return framed;
  };
  const row = (y) => [0, ...Array.from({ length: 160 }, () => (y % 30 < 12 ? [red, 90, 210] : [240, 240, 245])).flat()];
  const pixels = Buffer.from(Array.from({ length: 90 }, (_, y) => row(y)).flat());
  const header = Buffer.from([0, 0, 0, 160, 0, 0, 0, 90, 8, 2, 0, 0, 0]);
  const chunks = [chunk('IHDR', header), chunk('IDAT', zlib.deflateSync(pixels)), chunk('IEND', Buffer.alloc(0))];
  return `echo ${Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), ...chunks]).toString('base64')} | base64 -d`;
}

const FILES = {
  'src/money.js': 'export const format = (cents) => `$${(cents / 100).toFixed(2)}`;\n',
  'src/cart.js': CART,
  'src/checkout.js': "import { Cart } from './cart.js';\n\nexport const due = (cart = new Cart()) => cart.total();\n",
  'test/run.sh': `if [ -f broken.txt ]; then cat broken.txt; cp broken.txt "$GATE_ARTIFACTS/report.html"; exit 1; fi
for file in src/*.js; do printf '\\033[32mok\\033[0m - %s\\n' "$file"; done
${picture(90)} > "$GATE_ARTIFACTS/checkout.png"
`,
};

const claim = (gateId, fields) => `"$GATE_PROGRAM" call gate_submit_evidence >/dev/null <<'END' -\n${JSON.stringify({ gateId, headSha: 'HEAD', ...fields })}\nEND`;

export async function till(gate) {
  const project = await new Project(gate, 'till', FILES).connect({ checks: { test: { command: 'sh test/run.sh' } } });
  const gates = [['test', 'Unit tests pass']];
  const graph = timeline([
    ['M1', 'Discount codes'],
    ['M1.1', 'Apply a discount to the cart total', { gates, description: 'Take the discount off the total, in whole cents.' }],
    ['M1.2', MARKUP, { gates, description: MARKUP }],
    ['M1.3', 'Round the total', { gates }],
    ['M1.4', 'Import the catalogue', { gates }],
  ]);
  graph.gates.forEach((each) => (each.id = `${each.nodeId}-test`));
  await project.request('PUT', '/timeline', graph);

  project.agent('M1.1', `prompt=$(cat)
if [ -f src/discount.js ]; then
await follow-up
${writes({ 'src/cart.js': discounted('Math.round') })}
echo "$prompt" | grep -e '^- src/' -e '^Nearly'
exit
fi
${writes({
    'src/cart.js': discounted('Math.floor'),
    'src/discount.js': 'export class Discount {\n  constructor(code, percent) {\n    Object.assign(this, { code, percent });\n  }\n}\n',
    'test/cart.test.js': "import assert from 'node:assert';\nimport { Cart } from '../src/cart.js';\n\nassert.equal(new Cart().total(), 0);\n",
  })}
seq 3000 > package-lock.json
mkdir assets; ${picture(200)} > assets/banner.png
${claim('M1.1-test', { kind: 'lint', command: 'npx eslint .', exitCode: 0, output: 'No problems.' })}
echo 'The total now takes off a discount. The old sum is subtotal(), and every test passes.'`);

  project.agent('M1.2', `${writes({ 'broken.txt': `${MARKUP}\n`, [`${MARKUP.slice(0, 34)}.js`]: `const a = '${MARKUP}'; // \u202e}\n` })}
echo '<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>' > "$TMPDIR/chart.svg"
${claim('M1.2-test', { kind: MARKUP, command: MARKUP, exitCode: 0, output: MARKUP, artifactPath: 'chart.svg' })}
cat broken.txt`);
  project.agent('M1.3', 'echo "export const attempt = \'$GATE_RUN_ID\';" > src/round.js');
  project.agent('M1.4', 'for shelf in a b c; do mkdir -p items/$shelf; for n in $(seq 100 179); do echo $n > items/$shelf/$n.txt; done; done; seq 4500 > yarn.lock');
  return project;
}
