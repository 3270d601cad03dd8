// Resumes the messages on standard input, as another process of an app would, and prints what the model read.
import { json } from "node:stream/consumers";

import type { ModelMessage } from "ai";

import { wrap } from "../src/ai.ts";
import { chat, toolsNotingIn } from "./agent.ts";
import { clientAt } from "./gateway.ts";

const [url = "", session = "", file = ""] = process.argv.slice(2);
const guarded = await wrap(toolsNotingIn(file).local, clientAt(url), { session });
const { shown } = await chat(guarded, (await json(process.stdin)) as ModelMessage[]);
console.log(JSON.stringify(shown));
