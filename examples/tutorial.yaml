# The logistic regression tutorial, on the exam scores from Andrew Ng's machine learning course.
#   ./run snakemake --cores 8 --configfile examples/tutorial.yaml
name: tutorial
methods: [nb, logistic]
datasets:
  exams:
    url: https://raw.githubusercontent.com/Dhruv26/Logistic-Regression/a1dd7daa6533b8cac0a6fd2fe9b551ec7523b4af/ex2data1.txt
    sha256: 26c3cbd6670df858d549211a53481f104f8705855197995fdc3319107ba25124
    target: -1
    positive: 1  # admitted, which is the larger class
    tutorial: {columns: [0, 1], times: 3}
