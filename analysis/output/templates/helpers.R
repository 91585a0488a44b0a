# Fits the report's mixed models again with lme4. Run it in the folder of the export:
#
#     Rscript analysis.R
#
# It prints each model, keeps them in the list `models`, and writes their coefficients to lme4_coefficients.csv.
# With lmerTest installed, linear models also get Satterthwaite's degrees of freedom and Type III tests.

suppressPackageStartupMessages(library(lme4))
linear_model <- if (requireNamespace("lmerTest", quietly = TRUE)) lmerTest::lmer else lme4::lmer
models <- list()
coefficients <- NULL

# The rows of those who count, as text, under the names that formulas use.
read_export <- function(file) {
  lines <- readLines(file, encoding = "UTF-8")
  lines[1] <- sub("^\ufeff", "", lines[1])
  table <- read.csv(text = lines, colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8")
  names(table) <- gsub("^_|_$", "", gsub("[[:punct:][:space:]]+", "_", names(table)))
  table[] <- lapply(table, function(column) sub("^'([-=+@])", "\\1", column))
  if ("excluded" %in% names(table)) table[is.na(table$excluded), ] else table
}

number <- as.numeric
only <- function(condition, value) ifelse(condition, value, NA)
total <- function(...) {
  steps <- sapply(list(...), number)
  only(rowSums(!is.na(steps)) > 0, rowSums(steps, na.rm = TRUE))
}

# The first level of each factor is its baseline.
among <- function(data, levels) {
  for (name in names(levels)) {
    data[[name]] <- factor(data[[name]], levels[[name]])
    data <- data[!is.na(data[[name]]), ]
  }
  data
}

block_rows <- function(blocks, levels) {
  data <- read_export("trials.csv")
  data <- among(data[data$block %in% blocks, ], levels)
  data$advice_right <- number(data$prediction == data$truth)
  data
}

task_rows <- function(dataset, task, methods) {
  data <- read_export("responses.csv")
  data$value <- number(data$value)
  among(data[data$dataset == dataset & data$task == task, ], list(method = methods))
}

two_methods <- function(data, a, b) among(data, list(method = c(b, a)))

differences <- function(data, a, b) {
  pairs <- merge(data[data$method == a, ], data[data$method == b, ], by = c("participant", "item"))
  transform(pairs, difference = value.x - value.y)
}

# Adds what a declared formula names from the items' columns and the participants' answers.
with_covariates <- function(data, wanted) {
  for (file in Filter(file.exists, c("items.csv", "covariates.csv"))) {
    table <- read_export(file)
    keys <- intersect(c("participant", "block", "item"), intersect(names(table), names(data)))
    new <- setdiff(intersect(wanted, names(table)), names(data))
    if (length(new)) data <- merge(data, unique(table[c(keys, new)]), by = keys, all.x = TRUE)
  }
  for (name in setdiff(wanted, c("participant", "item"))) {
    if (is.character(data[[name]])) data[[name]] <- type.convert(data[[name]], as.is = FALSE)
  }
  data
}

fit <- function(title, data, formula, family = NULL) {
  cat("\n==", title, "==\n")
  print(formula, showEnv = FALSE)
  model <- try(
    if (!grepl("|", deparse1(formula), fixed = TRUE)) {
      glm(formula, if (is.null(family)) gaussian else family, data)
    } else if (is.null(family)) {
      linear_model(formula, data, control = lmerControl(optimizer = "bobyqa"))
    } else {
      glmer(formula, data, family, control = glmerControl(optimizer = "bobyqa"))
    }
  )
  if (inherits(model, "try-error")) return(invisible())
  table <- coef(summary(model))
  printCoefmat(table, signif.stars = FALSE)
  if (inherits(model, "merMod")) print(VarCorr(model))
  if (inherits(model, "lmerModLmerTest") && nrow(table) > 1) print(anova(model), signif.stars = FALSE)
  models[[title]] <<- model
  coefficients <<- rbind(coefficients, data.frame(model = title, term = rownames(table), estimate = table[, 1], se = table[, 2]))
  write.csv(coefficients, "lme4_coefficients.csv", row.names = FALSE)
}
