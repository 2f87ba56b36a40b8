package io.shuffleseal.spark.internal.hooks;

import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * A session extension that sees each physical plan just before its exchanges run, and changes none.
 * {@code Dataset.rdd} and {@code toLocalIterator} run jobs outside any SQL execution, and there is
 * no other way to their plans. Spark makes an instance for each session.
 */
public final class PlanObserver extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectColumnar(session -> new Observing());
    return BoxedUnit.UNIT;
  }

  private static final class Observing extends ColumnarRule {
    @Override
    public Rule<SparkPlan> postColumnarTransitions() {
      return new Rule<SparkPlan>() {
        @Override
        public SparkPlan apply(SparkPlan plan) {
          PlanObservers.show(plan);
          return plan;
        }
      };
    }
  }
}
