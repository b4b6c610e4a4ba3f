import { call } from '../lib/api.js';
import { one } from '../lib/dom.js';
import { defineAction } from '../lib/forms.js';
import { assertion, create } from '../lib/passkey.js';

// With `secret`, the recovery key signs for the change, and the new passkey replaces `lost`.
defineAction('enrol_passkey', async ({ name, secret, lost }) => {
  const key = { ...(await create(name ?? 'Gate')), name };
  const prepared = await call('key_prepare', { ...key, recover: Boolean(secret) });
  const proof = await assertion(prepared, [key.credentialId]);
  const recovery = secret && { replaces: lost ? [lost] : [], signature: { kind: 'recovery', secret } };
  const keys = await call('key_enrol', { ...key, proof, recoveryPublicKey: prepared.recoveryPublicKey, ...recovery });
  if (prepared.recoverySecret) {
    const shown = one('#recovery-key');
    one('code', shown).textContent = one('[data-copy]', shown).dataset.copy = prepared.recoverySecret;
    shown.hidden = false;
  }
  return keys;
});
