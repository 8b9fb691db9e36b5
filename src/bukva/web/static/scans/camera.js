// The page that a phone opens from the QR code. All it can do is send photos.

import { $, tell } from "../common/dom.js";
import { pickWith } from "../common/dropping.js";
import { say, translatePage } from "../common/language.js";
import { sendScan } from "./uploads.js";

let sent = 0;
const unsent = []; // a photo just taken exists nowhere else, so it is kept until it has gone

async function send(files) {
  let failure;
  tell("sent", say("sending"), "busy");
  for (const file of [...unsent.splice(0), ...files])
    try {
      await sendScan("scans", file);
      sent++;
    } catch (error) {
      failure = error.status ? error.message : say("noConnection");
      if (!error.status) unsent.push(file);
    }
  tell("sent", failure ?? say("sentPhotos", sent), failure ? "bad" : "good");
  $("again").hidden = !unsent.length;
}

translatePage();
pickWith("camera", send, { accept: "image/*", multiple: false });
pickWith("gallery", send, { accept: "image/*,.pdf" });
$("camera-input").setAttribute("capture", "environment");
$("again").onclick = () => send([]);
