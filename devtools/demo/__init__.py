"""The story that `grantkeeper demo` tells. Each scene is a module with a `play(stage)`."""
