// Calls the server. A refusal becomes an error that carries the server's own explanation.

/** `body` is sent as JSON, unless it is a file. */
export async function call(method, path, body) {
  const isJson = body && !(body instanceof Blob);
  let response;
  try {
    response = await fetch(path, {
      method,
      headers: isJson ? { "Content-Type": "application/json" } : {},
      body: isJson ? JSON.stringify(body) : body,
    });
  } catch {
    throw new Error("The server does not answer. Once it is back, try again: nothing is saved twice.");
  }
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  if (response.status === 401 && path !== "/session") window.dispatchEvent(new Event("signedout"));
  const error = new Error(answer.detail ?? `The server answered ${response.status}.`);
  throw Object.assign(error, { status: response.status });
}

/** What the server said at the last page load: brands, logs, only_logs, scope, signed_in and home_option. */
export const session = {};
export const may = (scope) => session.scope === "admin" || session.scope === scope;

/** Shows the current page again, from fresh data. */
export const reload = () => window.dispatchEvent(new Event("hashchange"));

/** Returns a function that starts a request, and gives a check of whether that is still the newest one. */
export function newestOnly() {
  let started = 0;
  return () => {
    const own = ++started;
    return () => own === started;
  };
}

export function brandApi(brand) {
  const url = (path) => `/console/brands/${encodeURIComponent(brand)}/${path}`;
  return {
    get: (path) => call("GET", url(path)),
    post: (path, body) => call("POST", url(path), body),
  };
}

/** Runs `work` now; calls made meanwhile collapse into one more run, so a dragged slider never queues up. */
export function latest(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
