#pragma once

#include "bluff/tables.h"

/* Paragraphs for a paper's methods section: one on the models, and one on each task. */
bluff_table_builder methods_build;
