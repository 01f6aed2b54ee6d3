"""Remake docs/tables/, the pictures of the paper's tables. It needs pdflatex, and `pip install pypdfium2`.

python docs/paper_pictures.py runs/default
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pypdfium2

# The page is just the table's box.
PAGE = r"""\documentclass{article}\usepackage{booktabs}\begin{document}\sbox0{\input{TABLE}}
\hoffset=-0.95in \voffset=-0.95in \pdfpagewidth=\dimexpr\wd0+0.1in \pdfpageheight=\dimexpr\ht0+\dp0+0.1in
\shipout\box0\end{document}"""

if __name__ == "__main__":
    run, pictures = Path(sys.argv[1]).resolve(), Path(__file__).with_name("tables")
    pictures.mkdir(exist_ok=True)
    for file in pd.read_csv(run / "tables" / "paper_index.csv").file.dropna():
        if file.endswith(".tex"):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "t.tex").write_text(PAGE.replace("TABLE", (run / file).as_posix()))
                subprocess.run(["pdflatex", "-interaction=batchmode", "t"], cwd=folder, check=True)
                page = pypdfium2.PdfDocument(Path(folder, "t.pdf"))[0]
                page.render(scale=2, grayscale=True).to_pil().save(pictures / f"{Path(file).stem}.png")
