import { call } from '../lib/api.js';
import { defineAction } from '../lib/forms.js';

defineAction('connect', async ({ command, ...project }) => {
  if (project.providerKind === 'command') {
    if (!command) throw new Error('Give the command that runs your agent.');
    project.providerConfig = { argv: ['sh', '-c', command] };
  }
  return call('project_connect', project);
});
