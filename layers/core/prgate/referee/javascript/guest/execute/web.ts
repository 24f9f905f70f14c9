// `Request` and `Response` with bodies of text or bytes. Whatever needs a stream touches a stand-in.

import { needOf, standIn, touch } from "./standins.ts";

type Content = Uint8Array<ArrayBuffer> | null;
const streams = new WeakMap<object, Content>();
const contents = new WeakMap<object, Content>();
const used = new WeakSet<object>();

/** An error that is worded differently in Node. Using the engine's own class keeps its message out of a witness. */
const EngineTypeError = TypeError;
const EngineRangeError = RangeError;

function contentOf(body: unknown, headers: Headers): Content {
  if (body === null || body === undefined) return null;
  if (streams.has(body)) return streams.get(body) ?? null;
  if (body instanceof ArrayBuffer) return new Uint8Array(body.slice(0));
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice();
  const need = needOf(body);
  if (need) touch(need);
  const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
  if (!headers.has("content-type")) headers.set("content-type", `${type};charset=UTF-8`);
  return new TextEncoder().encode(String(body));
}

class Body {
  /** It can be passed on to another `Request` or `Response`. Any other use touches the stand-in. */
  get body(): object | null {
    const content = contents.get(this);
    if (!content) return null;
    const stream = standIn("ReadableStream");
    streams.set(stream, content);
    return stream;
  }
  get bodyUsed(): boolean {
    return used.has(this);
  }
  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    if (used.has(this)) throw new EngineTypeError("Body is unusable");
    const content = contents.get(this);
    if (content) used.add(this);
    return content?.slice() ?? new Uint8Array();
  }
  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }
  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes());
  }
  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }
  async blob(): Promise<void> {
    touch("Blob");
  }
  async formData(): Promise<void> {
    touch("FormData");
  }
}

export class Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly headers: Headers;
  readonly signal = standIn("AbortSignal");

  constructor(input: unknown, init?: RequestInit) {
    super();
    const from = input instanceof Request ? input : undefined;
    const method = String(init?.method ?? from?.method ?? "GET");
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(method) || /^(connect|trace|track)$/i.test(method)) {
      throw new EngineTypeError("The method is not supported");
    }
    this.url = from?.url ?? new URL(String(input)).href;
    this.method = /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
    this.headers = new Headers(init?.headers ?? from?.headers);
    const content = contentOf(init?.body, this.headers) ?? (from && contents.get(from)) ?? null;
    if (content && /^(GET|HEAD)$/.test(this.method)) throw new EngineTypeError("The method cannot have a body");
    contents.set(this, content);
  }
  clone(): Request {
    if (this.bodyUsed) throw new EngineTypeError("Body is unusable");
    return new Request(this);
  }
}

export class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly headers: Headers;
  readonly url = "";
  readonly type = "default";
  readonly redirected = false;

  constructor(body?: unknown, init?: ResponseInit) {
    super();
    this.status = init?.status === undefined ? 200 : Number(init.status) & 0xffff;
    if (this.status < 200 || this.status > 599) throw new EngineRangeError("The status is out of range");
    this.statusText = String(init?.statusText ?? "");
    this.headers = new Headers(init?.headers);
    const content = contentOf(body, this.headers);
    if (content && [204, 205, 304].includes(this.status)) throw new EngineTypeError("The status cannot have a body");
    contents.set(this, content);
  }
  get ok(): boolean {
    return this.status < 300;
  }
  clone(): Response {
    if (this.bodyUsed) throw new EngineTypeError("Body is unusable");
    return new Response(this.body, this);
  }
  static json(data: unknown, init?: ResponseInit): Response {
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(data), { ...init, headers });
  }
  static redirect(url: unknown, status = 302): Response {
    if (![301, 302, 303, 307, 308].includes(status)) throw new EngineRangeError("The status is no redirect");
    return new Response(null, { status, headers: { location: new URL(String(url)).href } });
  }
}
