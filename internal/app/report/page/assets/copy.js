// Copying takes the exact text, never what is shown of it.

const CONFIRM_MS = 1500;

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Some viewers lack that API, or refuse it to a file.
    const fill = event => {
      event.clipboardData.setData('text/plain', text);
      event.preventDefault();
    };
    document.addEventListener('copy', fill);
    const copied = document.execCommand('copy');
    document.removeEventListener('copy', fill);
    return copied;
  }
}

function copyButton(label, text, className) {
  return withAttributes(button(className, async node => {
    node.textContent = await copy(text) ? 'Copied' : 'Could not copy';
    setTimeout(() => { node.textContent = label; }, CONFIRM_MS);
  }, label), {'aria-live': 'polite'});
}

// offerCopies puts a button after each flag and position that is there to be pasted.
function offerCopies(within) {
  for (const code of within.querySelectorAll('code.paste')) code.after(' ', copyButton('Copy', code.textContent, 'copy'));
}
