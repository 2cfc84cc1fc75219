// A recording's samples: from the page, or else from a folder that the reader chooses.

const RATE = 16000;

const pageLoaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

async function decodeSound(buffer, channel) {
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(buffer);
  const channels = Array.from({ length: sound.numberOfChannels }, (_, c) => sound.getChannelData(c));
  const power = (samples) => samples.reduce((sum, sample) => sum + sample * sample, 0);
  return channels[channel - 1] ?? channels.reduce((loudest, other) => (power(other) > power(loudest) ? other : loudest));
}

// Return the samples, or throw an Error that tells the reader why there are none.
async function samplesOf(row, details) {
  if (!$(`clip-${row.clip}`)?.nextSibling) await pageLoaded;
  const clip = $(`clip-${row.clip}`);
  if (clip?.textContent) return decodeSound(bytesOf(clip).buffer);
  const content = await findInFolder(details);
  if (!content) {
    const searched = $("folder").files.length ? " The chosen folder doesn't have it." : "";
    throw new Error((clip?.dataset.problem ?? "This recording's audio is not in the page.") + searched);
  }
  const [start, end] = details.stretch ?? [0, null];
  return (await decodeSound(content, details.channel)).subarray(start * RATE, end === null ? undefined : end * RATE);
}

async function findInFolder({ file: [parent, name], checksum }) {
  const inParent = (file) => file.webkitRelativePath.endsWith(`${parent}/${name}`);
  const namesakes = [...$("folder").files].filter((file) => file.name === name);
  for (const file of namesakes.sort((a, b) => inParent(b) - inParent(a))) {
    const content = await file.arrayBuffer();
    const digest = new DataView(await crypto.subtle.digest("SHA-256", content));
    if (checksum ? digest.getBigUint64(0) === BigInt(`0x${checksum}`) : inParent(file)) return content;
  }
}

// The player gets the very samples that are drawn, so that the two agree in time.
function asWav(samples) {
  const size = 2 * samples.length;
  const words = (...values) => new Uint32Array(values);
  const format = [words(16), new Uint16Array([1, 1]), words(RATE, 2 * RATE), new Uint16Array([2, 16])];
  const pcm = Int16Array.from(samples, (sample) => 32767 * Math.max(-1, Math.min(1, sample)));
  const parts = ["RIFF", words(36 + size), "WAVEfmt ", ...format, "data", words(size), pcm];
  return new Blob(parts, { type: "audio/wav" });
}
