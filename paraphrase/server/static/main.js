// The review page. Each module attaches itself to its part of the page, and redraws it when the work changes.

import "./opening.js";
import "./intents.js";
import "./downloads.js";
import "./keys.js";
import { restore } from "./work.js";

await restore();
