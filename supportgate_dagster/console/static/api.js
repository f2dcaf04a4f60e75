// Calls the server. A refusal becomes an error that carries the server's own explanation.

export async function call(method, path, body) {
  let response;
  try {
    response = await fetch(path, {
      method,
      headers: body ? { "Content-Type": "application/json" } : {},
      body: body && JSON.stringify(body),
    });
  } catch {
    throw new Error("The server does not answer. Start `supportgate serve` again, then retry.");
  }
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const error = new Error(answer.detail ?? `The server answered ${response.status}.`);
  throw Object.assign(error, { status: response.status });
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
