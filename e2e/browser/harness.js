// A real `gate serve` on an empty data folder, and a real browser that is logged in to it.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { after, afterEach, before } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import axe from 'axe-core';
import { chromium } from 'playwright-core';

import { GATE, output, PATIENCE_MS, REVIEWER_ENV, Server } from '../harness.js';

const WIDTHS = { wide: { width: 1440, height: 900 }, phone: { width: 390, height: 844 } };

export class Workstation extends Server {
  /** For a test file: starts it before the tests, and fails each test that logs a browser error. */
  static forTests(prepare = () => {}) {
    const gate = new Workstation();
    before(async () => {
      await gate.start();
      await gate.openBrowser();
      await prepare(gate);
    });
    afterEach(() => assert.deepEqual(gate.errors.splice(0), []));
    after(() => gate.close());
    return gate;
  }

  constructor() {
    super();
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'gate-browser-')));
    this.port = '0';
    this.errors = [];
    this.expected = [];
    this.write('home/.gitconfig', '[user]\nname = Ada\nemail = ada@example.com\n');
    this.env = {
      // So that no agent CLI of this machine is found.
      PATH: `${this.root}/bin:/usr/bin:/bin`,
      HOME: `${this.root}/home`,
      GIT_CONFIG_NOSYSTEM: '1',
      GATE_DATA_DIR: `${this.root}/data`,
      GATE_REVIEWER_TOKEN: REVIEWER_ENV.GATE_REVIEWER_TOKEN,
      LOG_LEVEL: 'warn',
    };
  }

  /** Writes a file under the throwaway root, and gives its path. */
  write(name, text, mode = 0o644) {
    const file = path.join(this.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode });
    return file;
  }

  /** After `stop`, it takes the same port again. */
  async start() {
    this.process = spawn(GATE, ['serve', '--port', this.port, '--json'], { env: this.env, stdio: ['ignore', 'pipe', 'inherit'] });
    this.exited = once(this.process, 'exit');
    const [line] = await once(readline.createInterface(this.process.stdout), 'line');
    this.url = JSON.parse(line).url;
    this.port = new URL(this.url).port;
  }

  /** Runs a `gate` command as the reviewer, and gives its JSON. */
  cli(...args) {
    return JSON.parse(output(GATE, ['--json', ...args], { env: this.env, cwd: this.root }));
  }

  async openBrowser() {
    const executablePath = process.env.CHROMIUM ?? output('sh', ['-c', 'command -v chromium']);
    this.browser = await chromium.launch({ executablePath });
    this.page = await this.newPage();
    await this.page.goto(this.cli('open').url);
    await this.page.locator('#app').waitFor();
  }

  /** In a browser profile of its own, which is not logged in. */
  async newPage() {
    const baseURL = `http://localhost:${this.port}`;
    const context = await this.browser.newContext({ baseURL, viewport: WIDTHS.wide, reducedMotion: 'reduce' });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const note = (text) => this.expected.some((pattern) => pattern.test(text)) || this.errors.push(text);
    page.on('console', (message) => message.type() === 'error' && note(`${message.text()} ${message.location().url}`));
    page.on('pageerror', (error) => note(error.stack));
    return page;
  }

  /** A browser logs each refused request as an error. Those that match are let pass during `act`. */
  async expecting(pattern, act) {
    this.expected.push(pattern);
    try {
      return await act();
    } finally {
      await sleep(100);
      this.expected.pop();
    }
  }

  /** Goes to a page, and waits until it is listening for events. */
  async visit(address) {
    await this.page.goto(address);
    await this.page.locator('#app[data-live="[]"], #connection[data-state=live]').waitFor({ state: 'attached' });
  }

  /** Waits until the page shows this text. */
  async sees(text, within = 'body') {
    await this.page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
  }

  press(name, within = 'body') {
    return this.page.locator(within).getByRole('button', { name, exact: true }).click();
  }

  /** In both themes and at both widths: axe finds nothing serious, and nothing overflows sideways. */
  async audit(name, page = this.page) {
    const faults = [];
    await page.evaluate(`void (window.axe || (() => { ${axe.source} })())`);
    for (const [width, viewport] of Object.entries(WIDTHS).reverse()) {
      await page.setViewportSize(viewport);
      for (const theme of ['dark', 'light']) {
        await page.emulateMedia({ colorScheme: theme });
        const folder = process.env.E2E_SCREENSHOTS;
        if (folder) await page.screenshot({ path: `${folder}/${name}-${width}-${theme}.png`, caret: 'initial' });
        const { violations } = await page.evaluate('axe.run({ preload: false, resultTypes: ["violations"] })');
        for (const { id, nodes } of violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))) {
          faults.push(`${width} ${theme}: ${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
        }
      }
      const overflow = await page.evaluate('document.documentElement.scrollWidth - innerWidth');
      if (overflow > 0) faults.push(`${width}: ${overflow}px too wide`);
    }
    assert.deepEqual(faults, [], `on ${name}:\n${faults.join('\n')}`);
  }

  async close() {
    await this.browser?.close();
    for (const { id } of await this.request('GET', '/projects')) {
      for (const run of await this.request('GET', `/projects/${id}/runs/active`)) {
        await this.request('POST', `/runs/${run.id}/cancel`).catch(() => {});
      }
    }
    await this.stop();
    execFileSync('chmod', ['-R', 'u+w', this.root]);
    fs.rmSync(this.root, { recursive: true, maxRetries: 10 });
  }
}
