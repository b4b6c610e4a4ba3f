// Making a passkey, and having one sign a statement of Gate's.

import { ApiError } from './api.js';
import { make } from './dom.js';

/** ES256, EdDSA and RS256. */
const ALGORITHMS = [-7, -8, -257];

/** @typedef {{statement: string, challenge: string, rpId: string}} Signable */
/** @typedef {{credentialId: ?string, origin: ?string}} Key */

/**
 * Shows what a change needs signed, since the browser's own prompt does not, and has it signed.
 * @param {Signable & {keys: Key[]}} wanted The details of SIGNATURE_REQUIRED.
 */
export async function sign(wanted) {
  const usable = wanted.keys.flatMap(({ origin, credentialId }) => (origin === location.origin && credentialId ? [credentialId] : []));
  if (!usable.length) {
    throw refusal(
      `This needs a signature, and no passkey is enrolled for ${location.origin}.`,
      'Open Gate at the port where you enrolled one, or do this on the command line with an SSH key.',
    );
  }
  if (!(await agrees(wanted.statement))) throw refusal('It was not signed, so nothing was changed.', 'Try again to sign it.');
  return assertion(wanted, usable);
}

/** @param {Signable} signable @param {string[]} credentialIds */
export async function assertion({ challenge, rpId }, credentialIds) {
  const allowCredentials = credentialIds.map((id) => /** @type {const} */ ({ type: 'public-key', id: decode(id) }));
  const publicKey = /** @type {const} */ ({ challenge: decode(challenge), rpId, allowCredentials, userVerification: 'required' });
  const credential = await ask((credentials) => credentials.get({ publicKey }));
  const { authenticatorData, clientDataJSON, signature } = /** @type {AuthenticatorAssertionResponse} */ (credential.response);
  return {
    kind: 'passkey',
    credentialId: credential.id,
    authenticatorData: encode(authenticatorData),
    clientDataJson: encode(clientDataJSON),
    signature: encode(signature),
  };
}

/**
 * Its challenge is never checked: the assertion that follows is what proves the key.
 * @param {string} name What the authenticator lists it as.
 */
export async function create(name) {
  const random = () => crypto.getRandomValues(new Uint8Array(32));
  const credential = await ask((credentials) => credentials.create({
    publicKey: {
      rp: { id: 'localhost', name: 'Gate' },
      user: { id: random(), name, displayName: name },
      challenge: random(),
      pubKeyCredParams: ALGORITHMS.map((alg) => ({ type: 'public-key', alg })),
      authenticatorSelection: { userVerification: 'required' },
    },
  }));
  const publicKey = /** @type {AuthenticatorAttestationResponse} */ (credential.response).getPublicKey();
  if (!publicKey) throw refusal("The browser cannot read this passkey's public key.", 'Try another authenticator.');
  return { kind: 'passkey', publicKey: encode(publicKey), credentialId: credential.id, origin: location.origin };
}

/** @param {(credentials: CredentialsContainer) => Promise<?Credential>} request */
async function ask(request) {
  if (location.hostname !== 'localhost') throw refusal('Passkeys work only at localhost.', 'Run `gate open`.');
  try {
    return /** @type {PublicKeyCredential} */ (await request(navigator.credentials));
  } catch (error) {
    const cause = error instanceof Error ? error.name : 'no reason';
    throw refusal(`The passkey did not answer (${cause}), so nothing was changed.`, "Try again, and finish the browser's prompt.");
  }
}

/** @param {string} statement @returns {Promise<boolean>} */
function agrees(statement) {
  const actions = make(
    'div',
    { class: 'form-actions' },
    make('button', { class: 'button', value: '' }, 'Go back'),
    make('button', { class: 'button primary', value: 'sign', autofocus: '' }, 'Sign with a passkey'),
  );
  const form = make('form', { class: 'dialog-body stack', method: 'dialog' }, make('pre', { class: 'output', tabindex: '0' }, statement), actions);
  const head = make('div', { class: 'dialog-head' }, make('h2', {}, 'Sign this statement'));
  const dialog = /** @type {HTMLDialogElement} */ (
    make('dialog', { id: 'sign', class: 'dialog', 'aria-label': 'Sign this statement', 'data-client': '' }, head, form)
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'sign');
    });
  });
}

/** @param {string} message @param {string} hint */
function refusal(message, hint) {
  return new ApiError({ code: 'SIGNATURE_REQUIRED', message, hint });
}

/** @param {ArrayBuffer} bytes */
function encode(bytes) {
  return btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** @param {string} text In base64url. */
function decode(text) {
  return Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (character) => character.charCodeAt(0));
}
