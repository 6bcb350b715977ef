"""One for each library. Each has a patch(), which `hook.ADAPTERS` names."""
