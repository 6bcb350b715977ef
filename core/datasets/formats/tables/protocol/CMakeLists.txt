# What the program shares with the readers that run in processes of their own.
loaderscope_add_library(rows PUBLIC loaderscope::base)
