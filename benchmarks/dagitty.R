# Rscript dagitty.R GRAPH_FILE MOST REPEATS
# Prints the best time for dagitty's minimal adjustment sets, then one set a line.
suppressMessages(library(dagitty))
arguments <- commandArgs(trailingOnly = TRUE)
graph <- dagitty(paste(readLines(arguments[1]), collapse = "\n"))
seconds <- c()
while (length(seconds) < as.integer(arguments[3]) && sum(seconds) < 10) {
  start <- Sys.time()
  sets <- adjustmentSets(graph, type = "minimal", max.results = as.numeric(arguments[2]))
  seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(seconds), "\n", sep = "")
for (members in sets) cat(paste(members, collapse = " "), "\n", sep = "")
