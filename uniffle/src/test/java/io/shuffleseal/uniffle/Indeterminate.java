package io.shuffleseal.uniffle;

import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import scala.Enumeration;

/** Tells Spark that a rerun of the parent's tasks may give other rows. */
final class Indeterminate<T> extends RDD<T> {
  private static final long serialVersionUID = 1;

  private final RDD<T> parent;

  Indeterminate(RDD<T> parent) {
    super(parent, parent.elementClassTag());
    this.parent = parent;
  }

  @Override
  public scala.collection.Iterator<T> compute(Partition split, TaskContext task) {
    return parent.iterator(split, task);
  }

  @Override
  public Partition[] getPartitions() {
    return parent.partitions();
  }

  @Override
  public Enumeration.Value getOutputDeterministicLevel() {
    return DeterministicLevel.INDETERMINATE();
  }
}
