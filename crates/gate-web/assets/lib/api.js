// The one way in which a page calls an operation.

const KEY = 'gate.key';
/** How long to wait before each new try, when no answer came. */
const RETRY_MS = [500, 2000];

/** @typedef {{method: string, path: string, bodyField: ?string, renames: Record<string, string>}} Route */
/** @type {Record<string, Route> | undefined} */
let routes;

export class ApiError extends Error {
  /** @param {{code: string, message: string, hint: string, details?: any}} problem */
  constructor({ code, message, hint, details }) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.details = details;
  }
}

/**
 * Calls an operation of the catalogue, and gives its `data`. `projectId` is the page's unless given.
 * A change that needs a signature asks for the reviewer's passkey, and is sent again.
 * @param {string} operation
 * @param {Record<string, any>} input
 * @returns {Promise<any>} Rejects with an ApiError.
 */
export async function call(operation, input = {}) {
  try {
    return await callOnce(operation, input);
  } catch (error) {
    if (!(error instanceof ApiError && error.code === 'SIGNATURE_REQUIRED')) throw error;
    const { sign } = await import('./passkey.js');
    return callOnce(operation, { ...input, signature: await sign(error.details) });
  }
}

/** @param {string} operation @param {Record<string, any>} input */
async function callOnce(operation, input) {
  routes ??= await (await reach('/assets/operations.json', {})).json();
  const route = routes?.[operation];
  if (!route) throw new Error(`There is no operation ${operation}.`);
  const fields = { ...input };
  const path = route.path.replace(/\{(\w+)\}/g, (_, name) => {
    const value = fields[name] ?? (name === 'projectId' ? document.getElementById('app')?.dataset.project : '');
    delete fields[name];
    return encodeURIComponent(value);
  });
  const queryOf = (/** @type {Record<string, any>} */ given) => {
    return new URLSearchParams(Object.entries(given).map(([name, value]) => [route.renames[name] ?? name, `${value ?? ''}`]));
  };
  if (route.method === 'GET') return send(`/api/v1${path}?${queryOf(fields)}`, {});
  // Where one field is the whole body, the others go in the query.
  const { [route.bodyField ?? '']: body, signature, ...others } = fields;
  return send(`/api/v1${path}${route.bodyField ? `?${queryOf(others)}` : ''}`, {
    method: route.method,
    headers: {
      'Content-Type': 'application/json',
      'Idempotency-Key': newId(),
      'Gate-Session-Key': localStorage.getItem(KEY) ?? '',
    },
    body: JSON.stringify(route.bodyField ? { ...body, signature } : fields),
  });
}

/** @param {string} link The secret of a login link. */
export async function logIn(link) {
  const { key } = await send('/login', { method: 'POST', body: JSON.stringify({ link }) });
  localStorage.setItem(KEY, key);
}

/** `crypto.randomUUID` is missing where a page is not on HTTPS or localhost. */
export function newId() {
  return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** @param {string} url @param {RequestInit} request */
async function send(url, request) {
  const { data, error } = await (await reach(url, request)).json();
  if (error) throw new ApiError(error);
  return data;
}

/**
 * Each try has the same idempotency key, so a change whose answer was lost is not made twice.
 * @param {string} url
 * @param {RequestInit} request
 */
async function reach(url, request) {
  for (const wait of [0, ...RETRY_MS]) {
    if (wait) await new Promise((resolve) => setTimeout(resolve, wait));
    const response = await fetch(url, request).catch(() => null);
    if (response) return response;
  }
  throw new ApiError({
    code: 'UNREACHABLE',
    message: "Gate's server does not answer.",
    hint: 'Start it with `gate open`, and try again. What you typed is still here.',
  });
}
