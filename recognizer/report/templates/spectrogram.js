// A wide-band spectrogram: an 8 ms window shows formants, and the pulses of a low voice.

const FFT_SIZE = 256;
const TOP_HERTZ = 7000;
const DECIBELS = 55;
const MOST_COLUMNS = 12000;
const HANN = Float32Array.from({ length: 128 }, (_, n) => Math.sin((Math.PI * (n + 0.5)) / 128) ** 2);
const TURNS = Array.from({ length: FFT_SIZE / 2 }, (_, k) => (-2 * Math.PI * k) / FFT_SIZE);
const [COSINES, SINES] = [TURNS.map(Math.cos), TURNS.map(Math.sin)];
const SHADES = [[11, 10, 29], [59, 22, 105], [150, 45, 120], [232, 93, 88], [253, 180, 110], [252, 250, 200]];

// Radix 2, in place, by decimation in frequency: bin k ends up at k's bits reversed.
function fft(real, imaginary) {
  for (let half = FFT_SIZE / 2, stride = 1; half >= 1; half /= 2, stride *= 2) {
    for (let block = 0; block < FFT_SIZE; block += 2 * half) {
      for (let k = 0; k < half; k++) {
        const a = block + k, b = a + half;
        const re = real[a] - real[b], im = imaginary[a] - imaginary[b];
        real[a] += real[b];
        imaginary[a] += imaginary[b];
        real[b] = re * COSINES[k * stride] - im * SINES[k * stride];
        imaginary[b] = re * SINES[k * stride] + im * COSINES[k * stride];
      }
    }
  }
}

const reverseBits = (k) => parseInt([...(k + FFT_SIZE).toString(2).slice(1)].reverse().join(""), 2);
const BINS = Array.from({ length: (TOP_HERTZ * FFT_SIZE) / RATE }, (_, k) => reverseBits(k)).reverse();

// Return levels in decibels, row by row from the highest frequency.
function spectrogram(samples, columns) {
  const levels = new Float32Array(columns * BINS.length);
  const real = new Float32Array(FFT_SIZE), imaginary = new Float32Array(FFT_SIZE);
  for (let column = 0; column < columns; column++) {
    const first = Math.round(((column + 0.5) * samples.length) / columns - HANN.length / 2);
    real.fill(0);
    imaginary.fill(0);
    HANN.forEach((weight, n) => {
      real[n] = weight * (samples[first + n] - 0.95 * samples[first + n - 1] || 0);
    });
    fft(real, imaginary);
    BINS.forEach((bin, row) => {
      levels[row * columns + column] = 10 * Math.log10(real[bin] ** 2 + imaginary[bin] ** 2 + 1e-12);
    });
  }
  return levels;
}

function drawSpectrogram(canvas, samples) {
  const columns = Math.min(MOST_COLUMNS, Math.ceil(samples.length / 32));
  const levels = spectrogram(samples, columns);
  const floor = levels.reduce((peak, level) => Math.max(peak, level), -50) - DECIBELS;
  const image = new ImageData(columns, BINS.length);
  levels.forEach((level, pixel) => {
    const place = Math.max(0, (level - floor) / DECIBELS) * (SHADES.length - 1.001);
    const low = SHADES[Math.floor(place)], high = SHADES[Math.floor(place) + 1];
    for (let c = 0; c < 3; c++) image.data[4 * pixel + c] = low[c] + (high[c] - low[c]) * (place % 1);
    image.data[4 * pixel + 3] = 255;
  });
  Object.assign(canvas, { width: columns, height: BINS.length });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
