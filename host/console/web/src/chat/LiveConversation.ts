import { createParser } from "eventsource-parser";
import { api } from "../api/api";
import { Problem } from "../api/http";
import { parseJSON } from "../api/json";
import type { ChatEvent, ChatRequest } from "../api/types";
import { emptyTranscript, withEvent } from "./transcript";

const firstRetry = 500;
const slowestRetry = 10_000;

/** Follows one conversation's events, and picks up after the last one whenever the stream breaks. */
export class LiveConversation {
  transcript = emptyTranscript;
  reconnecting = false;
  /** Why following has been given up. */
  failure?: Problem;

  private reading = new AbortController();

  /** The id is absent until the first message has been answered. */
  constructor(
    public id: string | undefined,
    private readonly onChange: () => void,
  ) {}

  /** Reads what has been said, and a turn that is under way. */
  open() {
    this.failure = undefined;
    void this.follow(this.restart());
  }

  close() {
    this.reading.abort();
  }

  /** Resolves once the host has taken the message, and rejects if it has not. */
  async send(message: ChatRequest) {
    const signal = this.restart();
    const response = await api.say(this.id, message, signal);
    this.transcript = { ...this.transcript, running: true };
    void this.follow(signal, response);
  }

  private restart(): AbortSignal {
    this.close();
    this.reading = new AbortController();
    return this.reading.signal;
  }

  private async follow(signal: AbortSignal, opened?: Response) {
    let response = opened;
    let delay = firstRetry;
    while (!signal.aborted) {
      const before = this.transcript.sequence;
      try {
        response ??= this.id ? await api.events(this.id, before, signal) : undefined;
        if (!response)
          throw new Problem(404, "lost", "The connection broke. Look among your conversations for the answer.");
        this.update({ reconnecting: false });
        await this.read(response);
        if (!this.transcript.running) return;
      } catch (cause) {
        if (signal.aborted) return;
        const failure = Problem.of(cause);
        if (!failure.isTransient) return this.update({ failure, reconnecting: false });
      }
      response = undefined;
      delay = this.transcript.sequence > before ? firstRetry : Math.min(2 * delay, slowestRetry);
      this.update({ reconnecting: true });
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }

  private async read(response: Response) {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    if (!reader) return;
    const parser = createParser({ onEvent: ({ data }) => this.take(parseJSON(data) as ChatEvent) });
    try {
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        parser.feed(chunk.value);
        this.onChange();
      }
    } finally {
      await reader.cancel();
    }
  }

  private take(event: ChatEvent) {
    this.id = event.conversationId;
    const expected = this.transcript.sequence + 1;
    // Another tab has added to the conversation. Reading again from the last event fills the gap.
    if (event.sequence > expected) throw new Error("Some events were missed.");
    if (event.sequence === expected) this.transcript = withEvent(this.transcript, event);
  }

  private update(changes: { reconnecting: boolean; failure?: Problem }) {
    Object.assign(this, changes);
    this.onChange();
  }
}
