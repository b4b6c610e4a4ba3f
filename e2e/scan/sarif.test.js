// `gate scan --format sarif`, held to the OASIS schema that Microsoft's package carries.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';

import Ajv from 'ajv';

import { GATE } from '../harness.js';

const require = createRequire(import.meta.url);
const ajv = new Ajv({ schemaId: 'auto', format: 'full', allErrors: true });
ajv.addMetaSchema(require('ajv/lib/refs/json-schema-draft-04.json'));
const validate = ajv.compile(require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json'));

const CASES = fileURLToPath(new URL('../../crates/gate-scan/tests/fixtures/cases', import.meta.url));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'gate-sarif-'));
after(() => fs.rmSync(scratch, { recursive: true }));

function sarif(...args) {
  const env = { PATH: process.env.PATH, HOME: scratch };
  const ran = spawnSync(GATE, ['scan', '--format', 'sarif', ...args], { encoding: 'utf8', env });
  const log = JSON.parse(ran.stdout);
  assert.ok(validate(log), ajv.errorsText(validate.errors));
  const { tool, results } = log.runs[0];
  for (const { ruleId, ruleIndex } of results) assert.equal(tool.driver.rules[ruleIndex].id, ruleId);
  return log;
}

for (const name of fs.readdirSync(CASES)) {
  test(name, () => {
    const folder = path.join(CASES, name);
    const log = name.startsWith('home-') ? sarif(scratch, '--home', folder) : sarif(folder);
    const { leaked } = JSON.parse(fs.readFileSync(path.join(folder, 'expected.json'), 'utf8'));
    assert.equal(log.runs[0].results.filter(({ ruleId }) => ruleId === 'GATE001').length, leaked.length);
  });
}

test('nothing found', () => assert.deepEqual(sarif(scratch).runs[0].results, []));

test('a suppression, and a broken file with an odd name', () => {
  const folder = fs.mkdtempSync(path.join(scratch, 'odd-'));
  fs.writeFileSync(path.join(folder, 'données #1 [a].code-workspace'), '{');
  fs.writeFileSync(path.join(folder, '.mcp.json'), '{"a": {"command": "a"}}');
  fs.writeFileSync(path.join(folder, '.gatescan.toml'), '[[suppress]]\nrule = "GATE005"\nreason = "Ours"');
  const [run] = sarif(folder).runs;
  assert.equal(run.invocations[0].executionSuccessful, false);
  assert.deepEqual(run.results.map(({ suppressions }) => suppressions.length), [0, 1]);
});

test('the schema refuses a bad log', () => {
  const log = sarif(path.join(CASES, 'project-gemini'));
  log.runs[0].results[0].level = 'high';
  assert.equal(validate(log), false);
});
