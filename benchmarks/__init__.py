"""Each module measures one part of the product beside its peers. See docs/benchmarks.md."""
