import '../lib/records.js';
import { ApiError, call } from '../lib/api.js';
import { defineAction } from '../lib/forms.js';

// A declined memory is an answer to an agent, but for a form it is an error: what was typed stays.
defineAction('save_memory', async (input) => {
  const keywords = /** @type {string} */ (input.keywords).split(',').map((word) => word.trim());
  const reply = await call('remember', { ...input, keywords: keywords.filter(Boolean) });
  if (!reply.saved) throw new ApiError({ code: 'DECLINED', message: reply.cause, hint: reply.fix });
  return reply;
});
